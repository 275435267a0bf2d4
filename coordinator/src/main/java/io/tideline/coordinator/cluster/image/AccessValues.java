package io.tideline.coordinator.cluster.image;

import com.google.protobuf.ByteString;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import java.util.Base64;
import java.util.Optional;

/** The JSON format of credentials and ACLs in ZooKeeper. {@link ZnodeValues} has that of all other znodes. */
public final class AccessValues {
    private AccessValues() {}

    public static String of(ScramCredential credential) {
        return StoredJson.create()
                .put("user", credential.key().user())
                .put("mechanism", EnumNames.of(credential.key().mechanism()))
                .put("iterations", credential.iterations())
                .put("salt", text(credential.salt()))
                .put("storedKey", text(credential.storedKey()))
                .put("serverKey", text(credential.serverKey()))
                .toString();
    }

    static ScramCredential toCredential(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new ScramCredential(
                new ScramCredential.Key(
                        json.text("user"), EnumNames.parse(ScramMechanism.class, json.text("mechanism"))),
                json.integer("iterations"),
                bytes(json.text("salt")),
                bytes(json.text("storedKey")),
                bytes(json.text("serverKey")));
    }

    public static String of(Acl acl, Optional<String> origin) {
        return StoredJson.create()
                .put("type", EnumNames.of(acl.resource().type()))
                .put("name", acl.resource().name())
                .put("prefixed", acl.prefixed())
                .put("principal", acl.principal())
                .put("host", acl.host())
                .put("operation", EnumNames.of(acl.operation()))
                .put("deny", acl.deny())
                .put("origin", origin)
                .toString();
    }

    static Acl toAcl(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new Acl(
                new AccessResource(EnumNames.parse(AccessResource.Type.class, json.text("type")), json.text("name")),
                json.flag("prefixed"),
                json.text("principal"),
                json.text("host"),
                EnumNames.parse(AccessOperation.class, json.text("operation")),
                json.flag("deny"));
    }

    static Optional<String> toOrigin(Node node) {
        return StoredJson.parse(node.value()).optionalText("origin");
    }

    private static String text(ByteString bytes) {
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    private static ByteString bytes(String text) {
        return ByteString.copyFrom(Base64.getDecoder().decode(text));
    }
}
