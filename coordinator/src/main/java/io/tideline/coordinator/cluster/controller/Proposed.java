package io.tideline.coordinator.cluster.controller;

import io.tideline.replication.state.Proposal;

/** A waiting AlterPartition request, with the id and broker epoch of its sender. */
record Proposed(int broker, long brokerEpoch, Proposal proposal) {}
