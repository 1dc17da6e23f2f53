package dev.weft.cli;

import dev.weft.app.Weft;
import dev.weft.observe.ResultFormat;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.text.StringEscapeUtils;

/** What {@code demo} prints around its two runs. */
final class DemoTour {
  private static final List<Map.Entry<String, String>> SIGHTS =
      List.of(
          Map.entry(
              "Suppliers, by spend (gold.supplier_scorecard)",
              """
              SELECT supplier, spend, round(100 * otif, 1) AS `otif %`, round(100 * reject_rate, 1) AS `rejected %`, price_variance
              FROM supplier_scorecard ORDER BY spend DESC LIMIT 6\
              """),
          Map.entry(
              "Plants (gold.plant_overview)",
              "SELECT plant, line_count, spend, round(cycle_days, 1) AS cycle_days, round(100 *"
                  + " otif, 1) AS `otif %` FROM plant_overview ORDER BY plant"),
          Map.entry(
              "Backlog, by days overdue (gold.backlog_ageing)",
              "SELECT overdue, sum(line_count) AS line_count, sum(open_value) AS open_value FROM"
                  + " backlog_ageing GROUP BY overdue ORDER BY min(most_days_overdue)"),
          Map.entry(
              "Spend against the budget in budget.xlsx (gold.budget_use)",
              "SELECT category, budget, spent, round(100 * budget_used, 1) AS `used %` FROM"
                  + " budget_use ORDER BY budget_used DESC"));

  /** The launcher sets this property to the name by which it was called. */
  private static final String COMMAND_PROPERTY = "weft.command";

  private DemoTour() {}

  static void printKpis(Weft weft, Path file, PrintWriter out) {
    for (Map.Entry<String, String> sight : SIGHTS) {
      out.printf("%n%s%n%n", sight.getKey());
      weft.query(
          file,
          sight.getValue(),
          Optional.empty(),
          result -> ResultFormat.TABLE.print(result, out));
    }
  }

  static void printDay(PrintWriter out) {
    out.printf(
        """

        A day of business passes: a new requisition and order, five deliveries, a receipt taken
        back, one mistyped, and a supplier renamed. The next run writes only what this changes.

        """);
    out.flush();
  }

  static void printNextSteps(Path file, PrintWriter out) {
    out.printf(
        """

        The whole pipeline is %1$s. Try next:
          %2$s sql %1$s "SELECT * FROM category_month ORDER BY month DESC LIMIT 10"
          %2$s sql %1$s "SELECT * FROM receipts_quarantine"
          %2$s kpi %1$s spend reject_rate --by category
          %2$s plan %1$s --param grace_days=3
          %2$s lineage %1$s supplier_scorecard.otif
          %2$s test %1$s
          %2$s verify %1$s
          %2$s init --url jdbc:postgresql://HOST/DATABASE --user NAME > mine.conf
        """,
        StringEscapeUtils.escapeXSI(file.toString()),
        StringEscapeUtils.escapeXSI(System.getProperty(COMMAND_PROPERTY, "weft")));
  }
}
