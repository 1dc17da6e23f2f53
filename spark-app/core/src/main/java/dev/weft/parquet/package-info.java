/**
 * Writes flat rows as Parquet, a page of one column at a time. Parquet's own writer visits every
 * column's dictionary for each row, which the processor's cache cannot hold for a wide table.
 */
package dev.weft.parquet;
