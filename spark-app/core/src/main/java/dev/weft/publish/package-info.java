/** Brings the lake's tables to BI tools: copies in a database, and entries in Spark's catalog. */
package dev.weft.publish;
