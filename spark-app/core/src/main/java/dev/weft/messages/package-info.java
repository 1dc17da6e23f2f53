/** Messages as rows, whichever broker they come from: their formats, versions and identity. */
package dev.weft.messages;
