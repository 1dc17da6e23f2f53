package dev.weft.api;

import java.time.Duration;

/**
 * What a run did to a table's copy in a database, or to the catalog.
 *
 * @param name the table as {@code layer.name}, or {@code catalog}
 * @param to the copy, as {@code source:table}; for the catalog, its kind
 * @param mode {@code FULL} if all rows were sent
 * @param reason why it took this mode; for a failure, the message with its place and remedy
 * @param written the rows that were put in; for the catalog, the tables
 * @param removed the rows that were taken out, also to make way for those
 */
public record PublishOutcome(
    String name,
    String to,
    TableOutcome.Mode mode,
    String reason,
    long written,
    long removed,
    Duration duration) {}
