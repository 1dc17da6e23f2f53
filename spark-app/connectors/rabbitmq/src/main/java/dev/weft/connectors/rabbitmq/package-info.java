/** RabbitMQ's queues in, and its exchanges out, through the official client. */
package dev.weft.connectors.rabbitmq;
