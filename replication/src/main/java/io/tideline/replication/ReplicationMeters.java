package io.tideline.replication;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;

/** The counters of one broker's elections, ISR shrinks and expansions, truncations and replicated bytes. */
public record ReplicationMeters(
        Counter elections,
        Counter isrShrinks,
        Counter isrExpansions,
        Counter truncations,
        Counter repairs,
        Counter replicatedBytes) {
    public static ReplicationMeters in(MeterRegistry registry) {
        return new ReplicationMeters(
                Counter.builder("tideline.leader.elections")
                        .description("Times this broker took over the lead of a partition")
                        .register(registry),
                Counter.builder("tideline.isr.shrinks")
                        .description("Followers that left the ISR of a partition that this broker leads")
                        .register(registry),
                Counter.builder("tideline.isr.expansions")
                        .description("Followers that joined the ISR of a partition that this broker leads")
                        .register(registry),
                Counter.builder("tideline.log.truncations")
                        .description("Times a follower cut its log to agree with its leader")
                        .register(registry),
                Counter.builder("tideline.log.repairs")
                        .description("Times a replica set damaged data aside to fetch it again")
                        .register(registry),
                Counter.builder("tideline.replicated")
                        .baseUnit("bytes")
                        .description("Batches that this broker appended as a follower")
                        .register(registry));
    }
}
