package dev.weft.messages;

import dev.weft.api.connector.Broker;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Source;
import dev.weft.plugin.Connectors;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

/** Finds the connector of a source that is a broker. */
public final class Brokers {
  private Brokers() {}

  /** The jars that a pipeline needs for its brokers, which load as plugins do. */
  public static List<Path> jarsFor(Pipeline pipeline) {
    return pipeline.sources().values().stream()
        .flatMap(
            source ->
                source
                    .broker()
                    .flatMap(
                        kind ->
                            Connectors.find(
                                Names.fold(kind.name()), source.places().section().folder()))
                    .stream())
        .distinct()
        .flatMap(folder -> Connectors.jarsIn(folder).stream())
        .toList();
  }

  /** Looks in the thread's class loader. */
  public static Broker of(Source source) {
    String type = Names.fold(source.broker().orElseThrow().name());
    return ServiceLoader.load(Broker.class).stream()
        .map(ServiceLoader.Provider::get)
        .filter(broker -> broker.type().equals(type))
        .findFirst()
        .orElseThrow(() -> new Mistake(source.places().of("type"), Connectors.missing(type)));
  }

  public static Broker.Address addressOf(Source source) {
    return new Broker.Address(source.url(), source.properties());
  }
}
