package dev.weft.messages;

import dev.weft.api.connector.Inbox;
import java.util.OptionalLong;

/**
 * How a table's queues stand.
 *
 * @param unacknowledged what a run took and had to give back; known only to that run
 */
public record QueueState(String table, Inbox.Depth depth, OptionalLong unacknowledged) {}
