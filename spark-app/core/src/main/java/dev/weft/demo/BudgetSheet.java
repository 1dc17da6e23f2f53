package dev.weft.demo;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.poi.ss.usermodel.Row;
import org.apache.poi.ss.usermodel.Sheet;
import org.apache.poi.ss.usermodel.Workbook;
import org.apache.poi.xssf.usermodel.XSSFWorkbook;

/** The demo company's purchasing budget, as its controller keeps it. */
public final class BudgetSheet {
  private static final List<Map.Entry<String, Integer>> BUDGETS =
      List.of(
          Map.entry("Bearings", 300_000),
          Map.entry("Castings", 900_000),
          Map.entry("Electrical", 850_000),
          Map.entry("Fasteners", 480_000),
          Map.entry("Packaging", 250_000),
          Map.entry("Seals", 300_000));

  private BudgetSheet() {}

  public static void write(Path file) throws IOException {
    try (Workbook book = new XSSFWorkbook();
        OutputStream out = Files.newOutputStream(file)) {
      Sheet sheet = book.createSheet("Budget");
      sheet.setDefaultColumnWidth(16);
      sheet.createRow(0).createCell(0).setCellValue("Purchasing budget for twelve months, in EUR");
      Row header = sheet.createRow(2);
      header.createCell(0).setCellValue("category");
      header.createCell(1).setCellValue("budget");
      for (Map.Entry<String, Integer> budget : BUDGETS) {
        Row row = sheet.createRow(sheet.getLastRowNum() + 1);
        row.createCell(0).setCellValue(budget.getKey());
        row.createCell(1).setCellValue(budget.getValue());
      }
      book.write(out);
    }
  }
}
