/** The steps of a run that make no table: SQL on a source, and programs. */
package dev.weft.script;
