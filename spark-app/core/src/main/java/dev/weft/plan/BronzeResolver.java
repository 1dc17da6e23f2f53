package dev.weft.plan;

import dev.weft.api.Extractor;
import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import dev.weft.api.TableShape;
import dev.weft.messages.Carryover;
import dev.weft.messages.MessageExtractor;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Messages;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Source;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** Asks the sources for the shapes of the bronze tables. A source that fails is asked only once. */
final class BronzeResolver {
  private final Pipeline pipeline;
  private final Map<String, Extractor> extractors;
  private final ParameterValues parameters;
  private final Problems problems;
  private final Map<String, Problem> notYet = new HashMap<>();
  private final Set<String> wrongSources = new HashSet<>();
  private final Map<String, Problem> unreachableSources = new HashMap<>();

  BronzeResolver(
      Pipeline pipeline,
      Map<String, Extractor> extractors,
      ParameterValues parameters,
      Problems problems) {
    this.pipeline = pipeline;
    this.extractors = extractors;
    this.parameters = parameters;
    this.problems = problems;
  }

  record Described(Shape shape, ResolvedTable.Copy recipe) {}

  /**
   * Gives nothing if the table has a mistake or its source cannot be reached.
   *
   * @param awaitsScript whether a script may yet make what the table reads
   */
  Optional<Described> resolve(BronzeTable table, boolean awaitsScript) {
    Extractor extractor = extractors.get(table.source());
    if (extractor == null
        || !isComplete(table)
        || wrongSources.contains(table.source())
        || unreachable(table).isPresent()) {
      return Optional.empty();
    }
    TableRequest request = table.request(parameters.values());
    try {
      TableShape shape = extractor.describe(request);

      return Optional.of(
          new Described(
              Shape.of(
                  table.name(),
                  shape.schema(),
                  Optional.of(shape.key()).filter(key -> !key.isEmpty())),
              new ResolvedTable.Copy(
                  table.source(), request, shape.keyEnforced(), shape.sourceNames())));
    } catch (Mistake mistake) {
      mistake.problems().forEach(problem -> problems.add(problem.place(), problem.message()));
      return Optional.empty();
    } catch (SourceException e) {
      if (awaitsScript && e.kind() == SourceException.Kind.WRONG_TABLE) {
        notYet.put(table.name(), table.explain(e, pipeline));
      } else {
        note(e, table);
      }
      return Optional.empty();
    }
  }

  /** Throws a mistake if an edit would discard stored messages. */
  void requireNoLoss(BronzeTable table, StructType stored) {
    if (extractors.get(table.source()) instanceof MessageExtractor broker) {
      new Carryover(table, broker.decoding(table.name())).check(stored);
    } else if (stored.getFieldIndex(Messages.ID).isDefined()) {
      throw new Mistake(
          table.place(),
          "is in the lake with messages, which cannot be read again.\n"
              + "Choose another name, or remove its folder.");
    }
  }

  Optional<Problem> unreachable(BronzeTable table) {
    return Optional.ofNullable(
        unreachableSources.getOrDefault(table.source(), notYet.get(table.name())));
  }

  private boolean isComplete(BronzeTable table) {
    if (table.messages().filter(messages -> messages.schemas().isEmpty()).isPresent()) {
      return false;
    }
    Source source = pipeline.sources().get(table.source());
    return source == null
        || source.plugin().isPresent()
        || (!source.url().isEmpty()
            && table.table().isPresent() != table.query().isPresent()
            && !usesParameterWithoutValue(table));
  }

  private void note(SourceException error, BronzeTable table) {
    Problem problem = table.explain(error, pipeline);
    // A bad cell is a fault of the data, which must not stop the tables that do not need it.
    boolean isOutsideThePipeline =
        switch (error.kind()) {
          case UNREACHABLE, MOMENT_LOST -> true;
          case UNREADABLE -> table.file().isPresent();
          case WRONG_SOURCE, WRONG_TABLE -> false;
        };
    if (isOutsideThePipeline) {
      unreachableSources.put(table.source(), problem);
    } else {
      problems.add(problem.place(), problem.message());
    }
    if (error.kind() == SourceException.Kind.WRONG_SOURCE) {
      wrongSources.add(table.source());
    }
    Arrays.stream(error.getSuppressed())
        .filter(SourceException.class::isInstance)
        .forEach(other -> note((SourceException) other, table));
  }

  private boolean usesParameterWithoutValue(BronzeTable table) {
    return parameters.declared().stream()
        .anyMatch(name -> !parameters.values().containsKey(name) && uses(table, name));
  }

  private static boolean uses(BronzeTable table, String parameter) {
    return Stream.concat(table.query().stream(), table.where().stream())
        .anyMatch(sql -> sql.contains(":" + parameter));
  }
}
