package io.tideline.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import io.tideline.v1.ProduceRequest;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Each kind of break, made on purpose, shows in the facts. */
public class BreaksTest {
    public interface Before {
        String kept();

        void removed();

        List<String> retyped();

        String nullable();

        void throwing();

        default void optional() {}
    }

    public interface After {
        String kept();

        List<Long> retyped();

        @Nullable
        String nullable();

        void throwing() throws IOException;

        void optional();

        default void added() {}
    }

    @Test
    void inJava() {
        assertThat(breaks(factsOf(Before.class), factsOf(After.class)))
                .containsExactly(
                        "newly required: Api requires optional()",
                        "newly required: Api requires throwing() throws java.io.IOException",
                        "removed or changed: Api.nullable(): String",
                        "removed or changed: Api.removed(): void",
                        "removed or changed: Api.retyped(): List<String>",
                        "removed or changed: Api.throwing(): void");
    }

    @Test
    void inProtoFiles() throws DescriptorValidationException {
        List<Consumer<FieldDescriptorProto.Builder>> changes = List.of(
                field -> field.setNumber(999),
                field -> field.setName("renamed").clearJsonName(),
                field -> field.setType(FieldDescriptorProto.Type.TYPE_SFIXED32).clearTypeName(),
                field -> field.setLabel(
                        field.getLabel() == FieldDescriptorProto.Label.LABEL_REPEATED
                                ? FieldDescriptorProto.Label.LABEL_OPTIONAL
                                : FieldDescriptorProto.Label.LABEL_REPEATED));
        Descriptors.Descriptor message = ProduceRequest.getDescriptor();
        for (Consumer<FieldDescriptorProto.Builder> change : changes) {
            assertThat(breaksAfter(file -> change.accept(
                            file.getMessageTypeBuilder(message.getIndex()).getFieldBuilder(0))))
                    .singleElement()
                    .asString()
                    .contains(message.getFields().get(0).getFullName() + " = ");
        }
        assertThat(breaksAfter(
                        file -> file.getServiceBuilder(0).getMethodBuilder(0).setServerStreaming(false)))
                .singleElement()
                .asString()
                .contains("Records.Produce(");
        assertThat(breaksAfter(file -> file.getMessageTypeBuilder(message.getIndex())
                        .addFieldBuilder()
                        .setName("added")
                        .setNumber(999)
                        .setType(FieldDescriptorProto.Type.TYPE_BOOL)))
                .isEmpty();
    }

    @Test
    void inCommands() {
        CommandSpec before = CommandSpec.create()
                .name("run")
                .addOption(OptionSpec.builder("-q", "--quiet").build())
                .addOption(OptionSpec.builder("--wait").build());
        CommandSpec after = CommandSpec.create()
                .name("run")
                .addOption(OptionSpec.builder("--quiet").build())
                .addOption(OptionSpec.builder("--wait").type(int.class).build())
                .addOption(OptionSpec.builder("--added").build())
                .addOption(OptionSpec.builder("--needed").required(true).build())
                .addSubcommand(
                        "new",
                        CommandSpec.create()
                                .addOption(OptionSpec.builder("--own")
                                        .required(true)
                                        .build()));

        assertThat(breaks(CommandApi.of(before), CommandApi.of(after)))
                .containsExactly(
                        "newly required: run requires --needed",
                        "removed or changed: run --wait",
                        "removed or changed: run -q");
    }

    private static Stream<String> factsOf(Class<?> type) {
        return JavaApi.of(type).map(fact -> fact.replace(type.getName(), "Api"));
    }

    private static List<String> breaksAfter(Consumer<FileDescriptorProto.Builder> change)
            throws DescriptorValidationException {
        FileDescriptor before = ProduceRequest.getDescriptor().getFile();
        FileDescriptorProto.Builder changed = before.toProto().toBuilder();
        change.accept(changed);
        FileDescriptor after = FileDescriptor.buildFrom(
                changed.build(), before.getDependencies().toArray(FileDescriptor[]::new));
        return breaks(ProtoApi.of(before), ProtoApi.of(after));
    }

    private static List<String> breaks(Stream<String> before, Stream<String> after) {
        return new Baseline(before.collect(Collectors.toSet())).breaksIn(after.collect(Collectors.toSet()));
    }
}
