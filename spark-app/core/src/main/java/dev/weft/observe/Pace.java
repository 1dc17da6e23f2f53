package dev.weft.observe;

import java.time.Duration;
import java.time.Instant;

/**
 * How a continuous process keeps up.
 *
 * @param delay the longest that a change can have taken from the source to the last table: from the
 *     moment of the run before, to the end of this one
 * @param moment that of the source, in the last run that succeeded
 */
public record Pace(Duration every, Duration delay, Instant moment) {}
