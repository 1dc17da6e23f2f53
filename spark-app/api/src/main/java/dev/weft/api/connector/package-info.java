/**
 * What Weft shares with its own connectors. It is not for plugins, and may change in any release.
 */
package dev.weft.api.connector;
