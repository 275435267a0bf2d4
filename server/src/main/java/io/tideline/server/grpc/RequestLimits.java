package io.tideline.server.grpc;

import com.google.protobuf.Message;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusRuntimeException;
import io.tideline.wire.FramedMarshaller;
import io.tideline.wire.OversizedRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * The limit on a request's entries, which keeps it small on the heap. An entry takes a byte or two on the wire and
 * hundreds once it is parsed and waiting, so the limit on a message's size, which has to allow for records, is no limit
 * at all.
 */
final class RequestLimits {
    static final int MAX_ENTRIES = 50_000;

    private RequestLimits() {}

    /** Applies to every method of the service that takes a plain message. */
    static ServerServiceDefinition applyTo(ServerServiceDefinition service) {
        ServerServiceDefinition.Builder limited =
                ServerServiceDefinition.builder(service.getServiceDescriptor().getName());
        service.getMethods().forEach(method -> add(method, limited));
        return limited.build();
    }

    static StatusRuntimeException tooManyEntries(int count) {
        return OversizedRequest.refusal(
                "The request has %d entries, and the limit is %d. Split it.".formatted(count, MAX_ENTRIES));
    }

    private static <I, O> void add(ServerMethodDefinition<I, O> method, ServerServiceDefinition.Builder service) {
        MethodDescriptor<I, O> descriptor = method.getMethodDescriptor();
        MethodDescriptor.Marshaller<I> requests = descriptor.getRequestMarshaller();
        if (!(requests instanceof FramedMarshaller)) {
            descriptor = descriptor.toBuilder(new Limited<>(requests), descriptor.getResponseMarshaller())
                    .build();
        }
        service.addMethod(descriptor, method.getServerCallHandler());
    }

    private record Limited<T>(MethodDescriptor.Marshaller<T> plain) implements MethodDescriptor.Marshaller<T> {
        @Override
        public InputStream stream(T message) {
            return plain.stream(message);
        }

        @Override
        public T parse(InputStream stream) {
            T request = plain.parse(bounded(stream));
            for (Object field : ((Message) request).getAllFields().values()) {
                if (field instanceof List<?> entries && entries.size() > MAX_ENTRIES) {
                    throw tooManyEntries(entries.size());
                }
            }
            return request;
        }

        private static InputStream bounded(InputStream stream) {
            try {
                InputStream sized = stream instanceof KnownLength
                        ? stream
                        : new ByteArrayInputStream(stream.readNBytes(FramedMarshaller.MAX_HEADER_BYTES + 1));
                FramedMarshaller.checkHeaderSize(sized.available());
                return sized;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
