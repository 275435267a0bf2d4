/**
 * A consumer group whose members come, go and stall while the cluster breaks. Start at {@code GroupWorkload}; {@code
 * GroupChecker} judges each event as it happens.
 */
@NullMarked
package io.tideline.chaos.workload.group;

import org.jspecify.annotations.NullMarked;
