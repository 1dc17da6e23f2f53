/** The web page and its HTTP API: requests in, JSON out. The page's own files are resources. */
package dev.weft.console;
