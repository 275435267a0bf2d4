/**
 * What clients do during a run, and how it is judged afterwards. Each {@code Workload} has a package below this one, and
 * a line in {@code ChaosCommand}.
 */
@NullMarked
package io.tideline.chaos.workload;

import org.jspecify.annotations.NullMarked;
