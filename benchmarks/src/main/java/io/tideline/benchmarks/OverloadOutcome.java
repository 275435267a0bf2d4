package io.tideline.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The result of running a cluster under more load than it could take. Rates are in records a second.
 *
 * @param residentBytes of the servers, about once a second
 */
record OverloadOutcome(double offered, double taken, List<Long> residentBytes, ClusterChangeCounts changes) {
    private static final double MAX_GROWTH = 1.25;
    private static final double KEPT_UP = 0.9;

    /** Empty if all is well. A write that fails ends the run before there is an outcome. */
    List<String> faults() {
        List<String> faults = new ArrayList<>();
        if (taken > KEPT_UP * offered) {
            faults.add("The cluster kept up, so it was not overloaded. Give it a longer --warmup, on a quiet machine.");
        }
        if (peakInThird(2) > MAX_GROWTH * peakInThird(0)) {
            faults.add("Memory kept growing.");
        }
        if (changes.elections() + changes.controllerChanges() + changes.registrations() > 0) {
            faults.add("A broker was fenced or lost its partitions. The brokers' logs say why.");
        }
        return faults;
    }

    /** @param third from 0 to 2 */
    long peakInThird(int third) {
        int from = residentBytes.size() * third / 3;
        return Collections.max(residentBytes.subList(from, Math.max(from + 1, residentBytes.size() * (third + 1) / 3)));
    }
}
