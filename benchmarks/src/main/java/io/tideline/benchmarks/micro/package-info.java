/** The batch codec and one log, with no broker around them. {@code benchmarks/run jmh} and {@code storage} run these. */
@NullMarked
package io.tideline.benchmarks.micro;

import org.jspecify.annotations.NullMarked;
