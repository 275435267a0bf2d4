package io.tideline.coordinator.cluster.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import io.tideline.coordinator.cluster.image.ImageZnodes;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text of a broker's copy of the metadata. The first line has the format and the CRC-32C of the rest. Each other
 * line has the path, version and value of one node, with tabs between.
 */
final class MetadataFile {
    static final String NAME = "cluster-metadata";
    static final String SUPERSEDED = NAME + ".superseded";

    private static final int FORMAT = 1;
    private static final Pattern HEADER = Pattern.compile("format (\\d{1,9})([^\n]*)\n");

    private MetadataFile() {}

    static String encode(MetadataImage view) {
        var body = new StringBuilder();
        ImageZnodes.of(view)
                .forEach((path, node) -> body.append(path)
                        .append('\t')
                        .append(node.version())
                        .append('\t')
                        .append(node.value())
                        .append('\n'));
        return "format " + FORMAT + checksumOf(body) + "\n" + body;
    }

    /**
     * @return empty if the text is damaged
     * @throws IOException if it has a newer format
     */
    static Optional<MetadataImage> decode(Path file, String text) throws IOException {
        Matcher header = HEADER.matcher(text);
        if (!header.lookingAt()) {
            return Optional.empty();
        }
        if (Integer.parseInt(header.group(1)) > FORMAT) {
            throw new IOException(
                    "%s has format %s, and this Tideline reads only up to %d. Run the newer release that wrote it."
                            .formatted(file, header.group(1), FORMAT));
        }
        String body = text.substring(header.end());
        if (!header.group(2).equals(checksumOf(body))) {
            return Optional.empty();
        }
        Map<String, Node> nodes = new HashMap<>();
        for (String line : Splitter.on('\n').omitEmptyStrings().split(body)) {
            List<String> fields = Splitter.on('\t').limit(3).splitToList(line);
            nodes.put(fields.get(0), new Node(fields.get(2), Integer.parseInt(fields.get(1)), 0));
        }
        return Optional.of(ImageZnodes.toView(nodes));
    }

    private static String checksumOf(CharSequence body) {
        return " crc32c " + Hashing.crc32c().hashString(body, UTF_8);
    }
}
