package io.tideline.coordinator.cluster.controller;

import io.tideline.replication.state.Proposal;

/** A proposal, and the registration of the broker that made it. */
record Proposed(int broker, long brokerEpoch, Proposal proposal) {}
