package dev.weft.source;

/**
 * How much of its log a database keeps.
 *
 * @param keeper in words, what makes it keep that
 */
public record RetainedLog(String source, long bytes, String keeper) {}
