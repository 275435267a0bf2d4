/**
 * Benchmarks that compare Tideline with Apache Kafka. Start at {@code Benchmarks}. A {@code SystemUnderTest} is a
 * system and a client library; each in turn gets a fresh {@code Testbed}, the same warm-up, and the same {@code
 * BenchmarkWorkload}s.
 *
 * <p>Other measurements are subcommands. Each takes its options and directories from a {@code Workspace}, and gets
 * brokers that it may kill from a {@code Testbed}.
 */
@NullMarked
package io.tideline.benchmarks;

import org.jspecify.annotations.NullMarked;
