package io.tideline.coordinator.cluster.controller;

import io.tideline.replication.state.StateProposal;

/** A waiting AlterPartition request, with the id and broker epoch of its sender. */
record PendingAlterPartition(int broker, long brokerEpoch, StateProposal proposal) {}
