package dev.weft.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.pjfanning.xlsx.StreamingReader;
import dev.weft.api.SourceException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.poi.EncryptedDocumentException;
import org.apache.poi.poifs.filesystem.FileMagic;
import org.apache.poi.ss.usermodel.Workbook;
import org.apache.poi.ss.usermodel.WorkbookFactory;

/** Opens a spreadsheet, after refusing one that would cost too much time or memory. */
final class Workbooks {
  private static final long MIB = 1L << 20;
  private static final long MOST_BYTES = 200 * MIB;
  private static final long MOST_UNPACKED_BYTES = 2048 * MIB;
  // All but the sheets is held in memory, and so is a whole file of the old format.
  private static final long MOST_HELD_BYTES = 256 * MIB;
  private static final long MOST_BYTES_OF_OLD_FORMAT = 50 * MIB;
  // POI stops reading a part that exceeds this too, whatever size it claims.
  private static final long MOST_COMPRESSION = 100;

  private Workbooks() {}

  /** Gives a local copy, since a zip file is not read from start to end. */
  static Path fetch(InputFile file) throws IOException {
    if (file.size() > MOST_BYTES) {
      throw tooLarge(file, "has more than 200 MiB");
    }
    Path copy = Files.createTempFile("weft-", ".sheet");
    try (InputStream bytes = file.path().getFileSystem(file.hadoop().value()).open(file.path());
        OutputStream out = Files.newOutputStream(copy)) {
      bytes.transferTo(out);
    } catch (IOException e) {
      Files.delete(copy);
      throw e;
    }
    return copy;
  }

  static Workbook open(Path copy, InputFile file) throws IOException {
    FileMagic kind = file.size() == 0 ? FileMagic.UNKNOWN : FileMagic.valueOf(copy.toFile());
    if (kind == FileMagic.OOXML) {
      requireModerate(copy, file);
      return StreamingReader.builder().setIncludePhoneticRuns(false).open(copy.toFile());
    } else if (kind != FileMagic.OLE2) {
      throw file.fault("format", " is not an Excel file.\nSave it as .xlsx, or set \"format\".");
    } else if (file.size() > MOST_BYTES_OF_OLD_FORMAT) {
      throw tooLarge(file, "is in the old format and has more than 50 MiB");
    }
    try {
      return WorkbookFactory.create(copy.toFile(), null, true);
    } catch (EncryptedDocumentException e) {
      throw file.fault("file", " has a password.\nSave it without one.");
    }
  }

  static boolean asksForCalculation(Path copy) throws IOException {
    try (ZipFile zip = new ZipFile(copy.toFile())) {
      ZipEntry book = zip.getEntry("xl/workbook.xml");
      return book != null
          && new String(zip.getInputStream(book).readNBytes((int) MIB), UTF_8)
              .matches("(?s).*fullCalcOnLoad=\"(1|true)\".*");
    }
  }

  private static void requireModerate(Path copy, InputFile file) throws IOException {
    long unpacked = 0;
    long held = 0;
    try (ZipFile zip = new ZipFile(copy.toFile())) {
      for (ZipEntry part : zip.stream().toList()) {
        unpacked += part.getSize();
        held +=
            part.getName().matches("(?i).*(worksheets|media|pivotCache)/.*") ? 0 : part.getSize();
        if (part.getSize() > Math.max(MIB, MOST_COMPRESSION * part.getCompressedSize())) {
          throw tooLarge(file, "unpacks to more than 100 times its size, as a zip bomb does");
        } else if (unpacked > MOST_UNPACKED_BYTES || held > MOST_HELD_BYTES) {
          throw tooLarge(file, "unpacks to more than 2 GiB, or its texts to more than 256 MiB");
        }
      }
    }
  }

  private static SourceException tooLarge(InputFile file, String why) {
    return file.fault("file", " " + why + ".\nSave the sheet as CSV, which may have any size.");
  }
}
