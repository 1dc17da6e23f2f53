package dev.weft.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.ColorScheme;
import dev.weft.app.Demo;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page in Chromium. It leaves a picture of each page in target/screenshots. */
class BrowserTest {
  private static final String MARKUP = "<script>document.title='x'</script><img src=x>";
  private static final int PATIENCE_MILLIS = 180_000;

  @TempDir Path folder;
  private Playwright playwright;
  private Page page;
  private final List<String> complaints = new ArrayList<>();

  @BeforeEach
  void openBrowser() {
    Path chromium = Path.of(Environment.require("WEFT_TEST_CHROMIUM"));
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    page =
        playwright
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(chromium))
            .newPage(new Browser.NewPageOptions().setViewportSize(1360, 860));
    page.setDefaultTimeout(PATIENCE_MILLIS);
    PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLIS);
    page.onPageError(complaints::add);
    page.onConsoleMessage(
        message -> {
          if (message.text().contains("Content Security Policy")) {
            complaints.add(message.text());
          }
        });
  }

  @AfterEach
  void closeBrowser() {
    if (playwright != null) {
      playwright.close();
    }
    assertThat(complaints).isEmpty();
  }

  /** At a desk in light, and on a phone in dark, where nothing may stick out. */
  private void picture(String name) {
    assertThat(page.locator("main > *").first()).isVisible();
    assertThat(page.getByText("Loading…")).hasCount(0);
    page.screenshot(
        new Page.ScreenshotOptions()
            .setFullPage(true)
            .setPath(Path.of("target/screenshots", name + ".png")));
    page.setViewportSize(390, 800);
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
    page.screenshot(
        new Page.ScreenshotOptions().setPath(Path.of("target/screenshots", name + "-phone.png")));
    assertThat(page.evaluate("document.documentElement.scrollWidth")).as(name).isEqualTo(390);
    page.setViewportSize(1360, 860);
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.LIGHT));
  }

  private void go(String name) {
    page.locator("nav").getByText(name).press("Enter");
    assertThat(page.locator("nav [aria-current]")).hasText(name);
  }

  @Test
  void fromTheGraphToATableToARunToAChart() throws Exception {
    Path file = Demo.install(folder, LocalDate.now(ZoneOffset.UTC));
    Database erp = new Database("jdbc:h2:" + folder.resolve("erp"), "", "");
    String ordered =
        " FROM \"requisition_lines\" l JOIN \"orders\" o ON o.\"order_id\" = l.\"order_id\" WHERE"
            + " l.\"status\" = 'ordered'";
    Project project = new Project(folder);
    String spend = "sum(l.\"quantity\" * l.\"unit_price\")";
    try (Server server = new Server(file.toString())) {
      page.onRequest(
          request -> {
            if (!request.url().contains(server.address())) {
              complaints.add(request.url());
            }
          });
      page.navigate(server.address());
      picture("token");
      page.getByLabel("Token").fill(Server.TOKEN);
      page.keyboard().press("Enter");
      page.getByText("Start the first run").click();
      page.getByLabel("grace_days").fill("2");
      picture("no-runs");
      page.getByText("Start run").click();
      assertThat(page.locator(".timeline .badge.running").first()).isVisible();
      picture("running");
      assertThat(page.locator(".lead .badge")).hasText("succeeded");
      assertThat(page.locator("main")).containsText("grace_days 2");
      picture("run");

      go("Pipeline");
      assertThat(page.locator(".node.ok")).hasCount(19);
      page.getByLabel("plants to purchase_lines").focus();
      assertThat(page.locator(".detail"))
          .hasText(
              "plants → purchase_lines (left join on requisitions.plant_code = plants.plant_code)"
                  + " name, plant_code");
      picture("graph");
      page.getByLabel("purchase_lines, ok").press("Enter");
      assertThat(page.locator("dl").first())
          .containsText(
              String.format(
                  Locale.ROOT,
                  "%,d rows",
                  erp.number("SELECT count(*) FROM \"requisition_lines\"")));
      assertThat(page.locator("tr", new Page.LocatorOptions().setHasText("In EUR; NULL until")))
          .containsText("lines.unit_price");
      assertThat(page.locator(".sample tbody tr")).hasCount(20);
      picture("table");
      go("Runs");
      assertThat(page.locator("tbody")).containsText("19 rebuilt");
      picture("runs");

      go("KPIs");
      Locator tile =
          page.locator(".tile", new Page.LocatorOptions().setHasText("Value of what was ordered"));
      assertThat(tile.locator("strong"))
          .hasText(euros(erp.texts("SELECT " + spend + ordered).get(0).get(0)));
      picture("kpis");
      assertThat(
              page.locator(".tile", new Page.LocatorOptions().setHasText("budget used"))
                  .locator("strong"))
          .hasText(
              project
                  .table("gold/budget_use")
                  .selectExpr("concat(round(100 * sum(spent) / sum(budget), 2), '%')")
                  .first()
                  .getString(0));
      tile.click();
      assertThat(page.locator(".bars tbody td.number"))
          .hasText(
              erp
                  .texts(
                      "SELECT %s%s GROUP BY date_trunc(month, o.\"ordered_on\") ORDER BY date_trunc(month, o.\"ordered_on\")"
                          .formatted(spend, ordered))
                  .stream()
                  .map(row -> euros(row.get(0)))
                  .toArray(String[]::new));
      page.getByLabel("Then by").selectOption("plant");
      assertThat(page.locator(".u-legend .u-series"))
          .hasCount(1 + (int) erp.number("SELECT count(*) FROM \"plants\""));
      picture("trend");
      page.navigate(server.address() + "#/demo/kpis/supplier_scorecard/otif/supplier");
      assertThat(page.locator(".bars th").first()).hasText("supplier");
      picture("bars");
    }
  }

  private static String euros(String amount) {
    return String.format(Locale.ROOT, "%,.2f EUR", new BigDecimal(amount));
  }

  @Test
  void dataStaysTextAndFailuresShowAmongFiftyTables() throws Exception {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, supplier text, n int)",
                "INSERT INTO t VALUES (1, $$" + MARKUP + "$$, 1), (2, '=1+1', 0)");
    StringBuilder tables =
        new StringBuilder(
            """
            bronze.t { source = db, table = t }
            kpis.total = "sum(n)"
            gold.sums { from = t, by = [supplier], kpis = [total] }
            silver.broken { from = t, calculators.share = "1 / n" }
            """);
    for (int number = 0; number < 47; number++) {
      tables.append(
          number < 20
              ? "bronze.source_%d { source = db, table = t }\n".formatted(number)
              : number < 30
                  ? "silver.wide_%d { from = source_%d, joins = [{ table = source_%d, using = [id] }, { table = t, using = [id] }] }\n"
                      .formatted(number, number - 20, number - 10)
                  : "gold.report_%d.from = wide_%d\n".formatted(number, 20 + number % 10));
    }
    Project project = new Project(folder).define(database, tables.toString());
    project.command("run", "--only=t,sums,broken", "--run-id=scheduled__1").exits(1);
    try (Server server = new Server(project.file().toString())) {
      page.navigate(server.address() + "#token=" + Server.TOKEN);
      assertThat(page.locator(".node")).hasCount(50);
      assertThat(page.url()).doesNotContain(Server.TOKEN);
      assertThat(page.locator(".node.failing .name")).hasText("broken");
      picture("fifty");
      page.getByText("See the runs").click();
      page.locator("tr", new Page.LocatorOptions().setHasText("scheduled__1")).locator("a").click();
      assertThat(page.locator(".problem")).containsText("Division by zero");
      picture("failed");

      page.navigate(server.address() + "#/test/kpis/sums/total");
      assertThat(page.locator(".bars td:first-child")).hasText(new String[] {MARKUP, "=1+1"});
      assertThat(page.locator("main img, main script")).hasCount(0);
      assertThat(page.waitForDownload(() -> page.getByText("Download CSV").click()).path())
          .hasBinaryContent(("\uFEFFsupplier,total\n" + MARKUP + ",1\n'=1+1,0\n").getBytes(UTF_8));
    }
    assertThat(page.locator(".problem").first()).containsText("Weft does not answer");
  }
}
