/**
 * Rows from spreadsheets, CSV, JSON Lines and Parquet. Where a file is ambiguous, it is refused.
 */
package dev.weft.files;
