package io.tideline.server.storage;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.server.memory.MemoryPlan;

/** The meters of what a broker remembers of producers. */
public final class ProducerStateMeters {
    private ProducerStateMeters() {}

    public static void register(ProducerMemory memory, MemoryPlan plan, MeterRegistry meters) {
        plan.register(MemoryPlan.Budget.PRODUCER_STATE, meters, memory::usedBytes);
        FunctionCounter.builder("tideline.producer.state.refusals", memory, ProducerMemory::refusals)
                .description("Batches of new producers that were refused for want of memory")
                .register(meters);
        FunctionCounter.builder("tideline.producer.state.drops", memory, ProducerMemory::drops)
                .description("Producers that were dropped within their retry window")
                .register(meters);
    }
}
