/** Kafka's topics in, through Spark's connector. */
package dev.weft.connectors.kafka;
