/**
 * Reads which rows changed from the log of PostgreSQL, MariaDB or MySQL, with Debezium's engine.
 */
package dev.weft.connectors.debezium;
