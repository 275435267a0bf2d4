/** Moves from real clusters, made with the command and checked with Kafka's own clients. Start at {@code MoveUnderLoad}. */
package io.tideline.it.mirror;
