package io.tideline.sim;

import io.netty.buffer.Unpooled;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.server.transaction.TransactionOperations;
import io.tideline.testing.TestBatches;
import java.util.List;
import java.util.Optional;

/** A transactional producer in one epoch. Each method sends one request to the broker that it is given. */
record SimTransactor(String id, ProducerEpoch producer, TransactionVersion protocol) {
    static void init(SimBroker to, String id, int timeoutMs, Reply<ProducerEpoch> reply) {
        idsOn(to).init(id, timeoutMs, Optional.empty(), reply);
    }

    SimTransactor as(ProducerEpoch next) {
        return new SimTransactor(id, next, protocol);
    }

    void add(SimBroker to, List<PartitionName> partitions, Reply<Integer> reply) {
        idsOn(to).add(id, producer, partitions, to.view(), protocol, reply);
    }

    void write(SimBroker to, PartitionName partition, int sequence, String value, Reply<AppendInfo> reply) {
        write(to, partition, sequence, value, Acks.ALL, reply);
    }

    void write(SimBroker to, PartitionName partition, int sequence, String value, Acks acks, Reply<AppendInfo> reply) {
        var write = new ProducePipeline.Write(
                partition,
                Unpooled.wrappedBuffer(
                        TestBatches.transactional(producer.producerId(), producer.epoch(), sequence, value)),
                acks,
                SimPartition.PRODUCE_TIMEOUT_MS,
                new ProducePipeline.Transaction(id, protocol == TransactionVersion.V2));
        to.produce(write, reply);
    }

    void commitOffset(SimBroker to, String group, PartitionName partition, long offset, Reply<String> reply) {
        var txnProducer =
                new TxnProducer(id, producer.producerId(), (short) producer.epoch(), protocol == TransactionVersion.V2);
        to.core()
                .groups()
                .commitInTransaction(
                        group,
                        MemberIdentity.OUTSIDER,
                        List.of(new OffsetCommit(partition, offset, "")),
                        txnProducer,
                        reply);
    }

    void end(SimBroker to, boolean commit, Reply<ProducerEpoch> reply) {
        idsOn(to).end(id, producer, commit, protocol, reply);
    }

    static TransactionOperations idsOn(SimBroker broker) {
        return broker.core().transactionalIds();
    }
}
