package dev.weft.app;

import static java.util.Objects.requireNonNull;

import dev.weft.api.Extractor;
import dev.weft.api.SourceException;
import dev.weft.api.connector.Inbox;
import dev.weft.messages.MessageExtractor;
import dev.weft.messages.QueueState;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** What is asked of a pipeline's queues outside a run. */
record QueueTables(Workspace workspace) {
  static boolean anyIn(Pipeline pipeline) {
    return tablesOf(pipeline).findAny().isPresent();
  }

  private static Stream<BronzeTable> tablesOf(Pipeline pipeline) {
    return pipeline.tables().stream()
        .flatMap(
            table ->
                table instanceof BronzeTable copy && copy.messages().isPresent()
                    ? Stream.of(copy)
                    : Stream.empty());
  }

  /** A broker that does not answer is a warning. */
  List<QueueState> states(Consumer<String> warnings) {
    List<QueueState> states = new ArrayList<>();
    for (BronzeTable table : tablesOf(workspace.pipeline()).toList()) {
      try {
        states.add(
            new QueueState(
                table.name(),
                ask(table, inbox -> inbox.depth(workspace.storedPosition(table))),
                OptionalLong.empty()));
      } catch (Mistake | Failure e) {
        warnings.accept("warning: its messages are not counted: " + e.getMessage());
      }
    }
    return states;
  }

  long replay(String name) {
    List<BronzeTable> known = tablesOf(workspace.pipeline()).toList();
    return ask(
        known.stream()
            .filter(
                table ->
                    table.name().equalsIgnoreCase(name) || table.label().equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new Mistake(
                        Place.argument("the table"),
                        Names.unknown(
                            "table of messages", name, known.stream().map(Table::name).toList()))),
        Inbox::replay);
  }

  private <T> T ask(BronzeTable table, Function<Inbox, T> question) {
    Extractor source = workspace.extractors().get(table.source());
    workspace.problems().throwIfAny();
    try {
      return question.apply(((MessageExtractor) requireNonNull(source)).inbox(table.name()));
    } catch (SourceException e) {
      Problem problem = table.explain(e, workspace.pipeline());
      throw e.kind() == SourceException.Kind.UNREACHABLE
          ? new Failure(problem.toString())
          : new Mistake(problem.place(), problem.message());
    }
  }
}
