package dev.weft.run;

import dev.weft.api.Extractor;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Layer;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Table;
import dev.weft.plan.Plan;
import dev.weft.plan.ResolvedTable;
import dev.weft.publish.Publisher;
import dev.weft.spark.Cancellation;
import dev.weft.spark.JobGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;

/** Looks at each table of a plan in turn, and writes nothing. */
public record Inspection(
    SparkSession session,
    Pipeline pipeline,
    Plan plan,
    Map<String, Extractor> extractors,
    Cancellation cancellation) {
  /** Tells what a run would do. The sources are asked what changed. */
  public void forecast(RunOptions options, BiConsumer<Table, Forecast.Entry> reader) {
    Forecast forecast = new Forecast(plan, new OpenSources(plan, extractors), options);
    eachTable(table -> withCopy(forecast.of(table), table), reader);
  }

  private Forecast.Entry withCopy(Forecast.Entry entry, ResolvedTable table) {
    List<String> notes = new ArrayList<>(entry.notes());
    table
        .definition()
        .header()
        .publication()
        .ifPresent(
            publication -> {
              try {
                notes.add(
                    publication.label()
                        + " "
                        + publisher().standing(table.definition(), plan.storedVersion(table)));
              } catch (Failure | Mistake e) {
                notes.add(
                    publication.label()
                        + " cannot be published: "
                        + StringUtils.normalizeSpace(e.getMessage()));
              }
            });
    return new Forecast.Entry(entry.refresh(), notes);
  }

  /**
   * Throws the mistakes of the databases that are published to. {@code warnings} hears of those
   * that are down.
   */
  public void checkCopies(Consumer<String> warnings) {
    Problems problems = new Problems();
    for (ResolvedTable table : plan.resolved().values()) {
      try {
        table
            .definition()
            .header()
            .publication()
            .ifPresent(
                publication ->
                    problems.attempt(
                        () -> publisher().standing(table.definition(), Optional.empty())));
      } catch (Failure down) {
        warnings.accept("warning: " + down.getMessage());
      }
    }
    problems.throwIfAny();
  }

  private Publisher publisher() {
    return new Publisher(session, pipeline, cancellation);
  }

  /**
   * Compares bronze with the sources, each derived table with a rebuild, and each copy with its
   * table.
   */
  public void verify(BiConsumer<Finding.Subject, Finding> reader) {
    Audit audit = new Audit(plan, new OpenSources(plan, extractors));
    eachTable(
        audit::of,
        (table, finding) ->
            reader.accept(
                new Finding.Subject(
                    table.label(), table.layer() == Layer.BRONZE ? "the source" : "a rebuild"),
                finding));
    eachTable(
        table ->
            table
                .definition()
                .header()
                .publication()
                .filter(publication -> !publication.isExchange())
                .map(publication -> audit.ofCopy(table, publisher())),
        (table, finding) ->
            finding.ifPresent(
                found ->
                    reader.accept(
                        new Finding.Subject(
                            table.header().publication().orElseThrow().label(), table.label()),
                        found)));
  }

  private <T> void eachTable(Function<ResolvedTable, T> look, BiConsumer<Table, T> reader) {
    for (ResolvedTable table : plan.resolved().values()) {
      T seen;
      try (JobGroup jobs = new JobGroup(session, table.definition().label(), (done, tasks) -> {})) {
        cancellation.onCancel(jobs::cancel);
        seen = look.apply(table);
      } catch (Mistake mistake) {
        throw mistake;
      } catch (Exception e) {
        throw new Failure(
            cancellation.isCancelled()
                ? Cancellation.CANCELLED
                : Explanation.of(e, table.definition(), pipeline));
      }
      reader.accept(table.definition(), seen);
    }
  }
}
