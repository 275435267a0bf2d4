package io.tideline.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a peer that was generated from some {@code .proto} files relies on. Names count too: generated code uses them,
 * and only they show that two fields of one type have swapped numbers.
 */
final class ProtoApi {
    private static final Pattern FIRST_MESSAGE = Pattern.compile("^message (\\w+)", Pattern.MULTILINE);

    private ProtoApi() {}

    static Stream<String> ofPackage(String name) throws IOException, ReflectiveOperationException {
        List<FileDescriptor> descriptors = new ArrayList<>();
        try (Stream<Path> files =
                Files.list(Prerequisites.projectRoot().resolve("proto/src/main/protobuf/" + name.replace('.', '/')))) {
            for (Path file : files.toList()) {
                Matcher message = FIRST_MESSAGE.matcher(Files.readString(file));
                assertThat(message.find())
                        .as("%s has a message, by which to find its descriptor", file)
                        .isTrue();
                Class<?> generated = Class.forName("io." + name + "." + message.group(1));
                descriptors.add(
                        ((Descriptor) generated.getMethod("getDescriptor").invoke(null)).getFile());
            }
        }
        return descriptors.stream().flatMap(ProtoApi::of).map(fact -> fact.replace(name + ".", ""));
    }

    static Stream<String> of(FileDescriptor file) {
        return Stream.of(
                        file.getServices().stream()
                                .flatMap(service -> service.getMethods().stream())
                                .map(ProtoApi::spell),
                        file.getMessageTypes().stream().flatMap(ProtoApi::ofMessage),
                        file.getEnumTypes().stream().flatMap(ProtoApi::ofEnum))
                .flatMap(facts -> facts);
    }

    private static Stream<String> ofMessage(Descriptor message) {
        return Stream.of(
                        Stream.of(message.getFullName()),
                        message.getFields().stream().map(ProtoApi::spell),
                        message.getNestedTypes().stream()
                                .filter(nested -> !nested.getOptions().getMapEntry())
                                .flatMap(ProtoApi::ofMessage),
                        message.getEnumTypes().stream().flatMap(ProtoApi::ofEnum))
                .flatMap(facts -> facts);
    }

    private static Stream<String> ofEnum(EnumDescriptor type) {
        return type.getValues().stream()
                .map(value -> type.getFullName() + "." + value.getName() + " = " + value.getNumber());
    }

    private static String spell(MethodDescriptor method) {
        return "%s(%s%s): %s%s"
                .formatted(
                        method.getFullName(),
                        method.isClientStreaming() ? "stream " : "",
                        method.getInputType().getFullName(),
                        method.isServerStreaming() ? "stream " : "",
                        method.getOutputType().getFullName());
    }

    private static String spell(FieldDescriptor field) {
        return "%s = %d: %s%s".formatted(field.getFullName(), field.getNumber(), labelOf(field), typeOf(field));
    }

    private static String labelOf(FieldDescriptor field) {
        if (field.getRealContainingOneof() != null) {
            return "oneof " + field.getRealContainingOneof().getName() + ", ";
        } else if (field.isRepeated()) {
            return field.isMapField() ? "" : "repeated ";
        }
        return field.toProto().getProto3Optional() ? "optional " : "";
    }

    private static String typeOf(FieldDescriptor field) {
        if (field.isMapField()) {
            return field.getMessageType().getFields().stream()
                    .map(ProtoApi::typeOf)
                    .collect(Collectors.joining(", ", "map<", ">"));
        }
        return switch (field.getType()) {
            case MESSAGE -> field.getMessageType().getFullName();
            case ENUM -> field.getEnumType().getFullName();
            default -> field.getType().name().toLowerCase(Locale.ROOT);
        };
    }
}
