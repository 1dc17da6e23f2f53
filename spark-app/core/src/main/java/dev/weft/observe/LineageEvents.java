package dev.weft.observe;

import dev.weft.api.RunOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.lake.Lake;
import dev.weft.pipeline.Pipeline;
import dev.weft.plan.Lineage;
import dev.weft.plan.Plan;
import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineage.InputField;
import io.openlineage.client.OpenLineage.RunEvent.EventType;
import java.net.URI;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;

/** A run as OpenLineage's events: one job for each table that it wrote or failed to. */
final class LineageEvents {
  private final OpenLineage events = new OpenLineage(URI.create("urn:weft"));
  private final Pipeline pipeline;
  private final RunOutcome run;
  private final Lineage lineage;

  private record Name(String namespace, String name) {}

  LineageEvents(Pipeline pipeline, RunOutcome run, List<Plan> plans) {
    this.pipeline = pipeline;
    this.run = run;
    lineage = new Lineage(pipeline, plans);
  }

  Stream<OpenLineage.RunEvent> all() {
    return run.tables().stream()
        .filter(
            table ->
                Set.of(
                        TableOutcome.Mode.FULL,
                        TableOutcome.Mode.INCREMENTAL,
                        TableOutcome.Mode.FAILED)
                    .contains(table.mode()))
        .filter(table -> lineage.tables().contains(table.name()))
        .flatMap(
            table -> {
              UUID id = UUID.randomUUID();
              return Stream.of(
                  event(table, id, EventType.START, run.startedAt()),
                  event(
                      table,
                      id,
                      table.commit().isPresent() ? EventType.COMPLETE : EventType.FAIL,
                      run.startedAt().plus(run.duration())));
            });
  }

  private OpenLineage.RunEvent event(TableOutcome table, UUID id, EventType type, Instant at) {
    Lineage.Node rows = Lineage.Node.rowsOf(table.name());
    Stream<Name> inputs =
        Stream.concat(
            lineage.originOf(rows).map(this::inSource).stream(),
            lineage.sourcesOf(rows).stream()
                .filter(Lineage.Node::isRows)
                .map(input -> inLake(input.table())));
    OpenLineage.RunFacetsBuilder facets = events.newRunFacetsBuilder();
    if (type == EventType.FAIL) {
      facets.errorMessage(events.newErrorMessageRunFacet(table.reason(), "JAVA", null));
    }
    Name own = inLake(table.name());
    return events
        .newRunEventBuilder()
        .eventType(type)
        .eventTime(at.atZone(ZoneOffset.UTC))
        .run(events.newRunBuilder().runId(id).facets(facets.build()).build())
        .job(
            events
                .newJobBuilder()
                .namespace("weft")
                .name(run.pipeline() + "." + table.label())
                .build())
        .inputs(
            inputs
                .map(
                    input ->
                        events
                            .newInputDatasetBuilder()
                            .namespace(input.namespace())
                            .name(input.name())
                            .build())
                .toList())
        .outputs(
            List.of(
                events
                    .newOutputDatasetBuilder()
                    .namespace(own.namespace())
                    .name(own.name())
                    .facets(facetsOf(table.name()))
                    .build()))
        .build();
  }

  private OpenLineage.DatasetFacets facetsOf(String table) {
    OpenLineage.ColumnLineageDatasetFacetFieldsBuilder columns =
        events.newColumnLineageDatasetFacetFieldsBuilder();
    for (Lineage.Node column : lineage.columnsOf(table)) {
      List<InputField> sources =
          lineage
              .originOf(column)
              .map(origin -> List.of(field(inSource(origin), origin.get(2), "DIRECT")))
              .orElseGet(() -> fieldsBehind(column, "DIRECT"));
      columns.put(
          column.column(),
          events
              .newColumnLineageDatasetFacetFieldsAdditionalBuilder()
              .inputFields(sources)
              .build());
    }
    return events
        .newDatasetFacetsBuilder()
        .schema(
            events.newSchemaDatasetFacet(
                Arrays.stream(lineage.resolved(table).schema().fields())
                    .map(
                        field ->
                            events
                                .newSchemaDatasetFacetFieldsBuilder()
                                .name(field.name())
                                .type(field.dataType().catalogString())
                                .build())
                    .toList()))
        .columnLineage(
            events.newColumnLineageDatasetFacet(
                columns.build(), fieldsBehind(Lineage.Node.rowsOf(table), "INDIRECT")))
        .build();
  }

  private List<InputField> fieldsBehind(Lineage.Node node, String type) {
    return lineage.sourcesOf(node).stream()
        .filter(source -> !source.isRows() && !source.table().equals(node.table()))
        .map(source -> field(inLake(source.table()), source.column(), type))
        .toList();
  }

  private InputField field(Name dataset, String column, String type) {
    return events.newInputField(
        dataset.namespace(),
        dataset.name(),
        column,
        List.of(events.newInputFieldTransformationsBuilder().type(type).build()));
  }

  /** As OpenLineage names the files of a table, so that Spark's own events meet Weft's. */
  private Name inLake(String table) {
    URI folder =
        new Path(pipeline.lake().value(), Lake.folderOf(pipeline.table(table).orElseThrow()))
            .toUri();
    String host =
        StringUtils.substringAfterLast("@" + Objects.toString(folder.getAuthority(), ""), "@");
    return host.isEmpty()
        ? new Name("file", folder.getPath())
        : new Name(
            folder.getScheme().replaceFirst("^s3a$", "s3") + "://" + host,
            folder.getScheme().startsWith("s3") ? folder.getPath().substring(1) : folder.getPath());
  }

  /** By the source's name in the pipeline, since its address may hold a secret. */
  private Name inSource(List<String> origin) {
    return new Name("weft://%s/%s".formatted(run.pipeline(), origin.get(0)), origin.get(1));
  }
}
