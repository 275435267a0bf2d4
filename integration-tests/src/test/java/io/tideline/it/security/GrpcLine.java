package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.ClassPath;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A method is named {@code RequestService/Method}, and a request is in protobuf's text format. */
record GrpcLine(ManagedChannel channel) implements Line {
    private static final Map<String, MethodDescriptor<Message, Message>> METHODS = findMethods();
    private static final Pattern ERROR_CODE = Pattern.compile("\\bcode: (\\w+)");

    /** Of every service that has been generated. */
    static Set<String> methods() {
        return METHODS.keySet();
    }

    /** A stream is asked for its first answer. One that is given no request is ended instead. */
    @Override
    public Answer send(String method, int version, String request) {
        try (OpenCall call = open(method)) {
            boolean unary = call.method.getType() == MethodDescriptor.MethodType.UNARY;
            if (unary || !request.isEmpty()) {
                call.send(request);
            }
            if (unary || request.isEmpty()) {
                call.call.halfClose();
            }
            Answer answer = call.next();
            // A replication stream has empty heartbeats.
            while (!unary && !request.isEmpty() && answer.equals(new Answer(Set.of(), ""))) {
                answer = call.next();
            }
            return answer;
        }
    }

    OpenCall open(String method) {
        return new OpenCall(Objects.requireNonNull(METHODS.get(method), method));
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    final class OpenCall implements AutoCloseable {
        private final MethodDescriptor<Message, Message> method;
        private final ClientCall<Message, Message> call;
        private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
        private volatile Answer ending;

        private OpenCall(MethodDescriptor<Message, Message> method) {
            this.method = method;
            this.call = channel.newCall(method, CallOptions.DEFAULT);
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onMessage(Message message) {
                            String text = TextFormat.printer().printToString(message);
                            answers.add(new Answer(
                                    ERROR_CODE
                                            .matcher(text)
                                            .results()
                                            .map(code -> code.group(1))
                                            .collect(Collectors.toSet()),
                                    text));
                        }

                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            var last = new Answer(
                                    status.isOk()
                                            ? Set.of()
                                            : Set.of(status.getCode().name()),
                                    status.toString());
                            ending = last;
                            answers.add(last);
                        }
                    },
                    new Metadata());
            call.request(Integer.MAX_VALUE);
        }

        void send(String request) {
            Message.Builder message = ((PrototypeMarshaller<Message>) method.getRequestMarshaller())
                    .getMessagePrototype()
                    .newBuilderForType();
            try {
                TextFormat.merge(request, message);
            } catch (TextFormat.ParseException e) {
                throw new IllegalArgumentException(request, e);
            }
            call.sendMessage(message.build());
        }

        /** The next message, or else how the call ended, however often that is asked. */
        Answer next() {
            if (ending != null && answers.isEmpty()) {
                return ending;
            }
            try {
                return Objects.requireNonNull(
                        answers.poll(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS), "no answer");
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public void close() {
            call.cancel("The test has heard enough", null);
        }
    }

    @SuppressWarnings("unchecked") // Generated methods take and give protobuf's messages.
    private static Map<String, MethodDescriptor<Message, Message>> findMethods() {
        Map<String, MethodDescriptor<Message, Message>> methods = new TreeMap<>();
        try {
            for (var type :
                    ClassPath.from(GrpcLine.class.getClassLoader()).getTopLevelClassesRecursive("io.tideline")) {
                if (type.getSimpleName().endsWith("Grpc")) {
                    var service = (ServiceDescriptor)
                            type.load().getMethod("getServiceDescriptor").invoke(null);
                    for (MethodDescriptor<?, ?> method : service.getMethods()) {
                        // Version 1 and the internal services go without their package. Any other keeps it.
                        String name = method.getFullMethodName().replaceFirst("^tideline\\.(v1|internal)\\.", "");
                        assertThat(methods.put(name, (MethodDescriptor<Message, Message>) method))
                                .as("another %s", name)
                                .isNull();
                    }
                }
            }
        } catch (IOException | ReflectiveOperationException e) {
            throw new AssertionError("The generated services could not be listed", e);
        }
        return methods;
    }
}
