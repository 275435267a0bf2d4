package io.tideline.sim;

import io.netty.buffer.Unpooled;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.Commit;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.Protocol;
import io.tideline.log.Appended;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.replication.TransactionCheck.Claim;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import io.tideline.server.access.Access;
import io.tideline.server.broker.AppendLane;
import io.tideline.server.broker.Broker;
import io.tideline.server.broker.TransactionalIds;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.testing.TestBatches;
import java.util.List;
import java.util.Optional;

/** A transactional producer in one epoch. Each method sends one request to the broker that it is given. */
record SimTransactor(String id, ProducerEpoch producer, Protocol protocol) {
    static void init(SimBroker to, String id, int timeoutMs, Reply<ProducerEpoch> reply) {
        idsOn(to).init(id, timeoutMs, Optional.empty(), reply);
    }

    SimTransactor as(ProducerEpoch next) {
        return new SimTransactor(id, next, protocol);
    }

    void add(SimBroker to, List<PartitionName> partitions, Reply<Integer> reply) {
        idsOn(to).add(id, producer, partitions, to.view(), protocol, reply);
    }

    void write(SimBroker to, PartitionName partition, int sequence, String value, Reply<Appended> reply) {
        write(to, partition, sequence, value, Acks.ALL, reply);
    }

    void write(SimBroker to, PartitionName partition, int sequence, String value, Acks acks, Reply<Appended> reply) {
        Broker broker = to.process().broker();
        Loop loop = to.process().firstLoop();
        var write = new AppendLane.Write(
                partition,
                Unpooled.wrappedBuffer(
                        TestBatches.transactional(producer.producerId(), producer.epoch(), sequence, value)),
                acks,
                SimPartition.PRODUCE_TIMEOUT_MS,
                new AppendLane.Transaction(id, protocol == Protocol.V2));
        loop.execute(() -> broker.newAppendLane(loop, Access.UNCHECKED, WaitingBatches.UNCOUNTED)
                .append(write, reply));
    }

    void commitOffset(SimBroker to, String group, PartitionName partition, long offset, Reply<String> reply) {
        var claim = new Claim(id, producer.producerId(), (short) producer.epoch(), protocol == Protocol.V2);
        to.process()
                .broker()
                .groups()
                .commitInTransaction(group, Caller.OUTSIDER, List.of(new Commit(partition, offset, "")), claim, reply);
    }

    void end(SimBroker to, boolean commit, Reply<ProducerEpoch> reply) {
        idsOn(to).end(id, producer, commit, protocol, reply);
    }

    static TransactionalIds idsOn(SimBroker broker) {
        return broker.process().broker().transactionalIds();
    }
}
