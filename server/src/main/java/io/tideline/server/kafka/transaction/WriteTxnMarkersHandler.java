package io.tideline.server.kafka.transaction;

import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerPartitionResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerTopicResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles WriteTxnMarkers as an operator's abort (KIP-664). Coordinators send their own markers over gRPC. */
public record WriteTxnMarkersHandler(ClientSession session) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        WriteTxnMarkersRequestData request = call.read(WriteTxnMarkersRequestData::new);
        var response = new WriteTxnMarkersResponseData();
        FanIn unanswered = new FanIn(() -> call.answer(response));
        for (WritableTxnMarker marker : request.markers()) {
            var end = new TransactionEnd(
                    marker.producerId(),
                    marker.producerEpoch(),
                    marker.coordinatorEpoch(),
                    marker.transactionResult(),
                    false);
            var ofMarker = new WritableTxnMarkerResult().setProducerId(marker.producerId());
            response.markers().add(ofMarker);
            for (WritableTxnMarkerTopic topic : marker.topics()) {
                var ofTopic = new WritableTxnMarkerTopicResult().setName(topic.name());
                ofMarker.topics().add(ofTopic);
                for (int index : topic.partitionIndexes()) {
                    var answer = new WritableTxnMarkerPartitionResult().setPartitionIndex(index);
                    ofTopic.partitions().add(answer);
                    session.abortTransaction(
                            new PartitionName(topic.name(), index),
                            end,
                            unanswered.expect(aborted -> {}, failure -> answer.setErrorCode(codeFor(failure))));
                }
            }
        }
        unanswered.done();
    }

    private static short codeFor(ApiException failure) {
        return ApiError.ofPartition(failure).codeWithout(Errors.NOT_COORDINATOR, Errors.TRANSACTION_COORDINATOR_FENCED);
    }
}
