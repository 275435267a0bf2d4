package io.tideline.wire;

import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.FetchResponse;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.RecordsGrpc;

/** The two streaming methods of {@code tideline.v1.Records}, with their batches {@link Framed}. */
public final class RecordsMethods {
    public static final MethodDescriptor<Framed<ProduceRequest>, ProduceResponse> PRODUCE =
            RecordsGrpc.getProduceMethod().toBuilder(
                            new FramedMarshaller<>(ProduceRequest.parser()),
                            ProtoUtils.marshaller(ProduceResponse.getDefaultInstance()))
                    .build();

    public static final MethodDescriptor<FetchRequest, Framed<FetchResponse>> FETCH =
            RecordsGrpc.getFetchMethod().toBuilder(
                            ProtoUtils.marshaller(FetchRequest.getDefaultInstance()),
                            new FramedMarshaller<>(FetchResponse.parser()))
                    .build();

    private RecordsMethods() {}
}
