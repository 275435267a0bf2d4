package io.tideline.coordinator.cluster.view;

import com.google.protobuf.ByteString;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Credential;
import io.tideline.coordinator.access.Mechanism;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.access.Words;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import java.util.Base64;

/** The JSON format of credentials and ACLs in ZooKeeper. {@link Values} has that of all other znodes. */
public final class AccessValues {
    private AccessValues() {}

    public static String of(Credential credential) {
        return StoredJson.create()
                .put("user", credential.key().user())
                .put("mechanism", Words.of(credential.key().mechanism()))
                .put("iterations", credential.iterations())
                .put("salt", text(credential.salt()))
                .put("storedKey", text(credential.storedKey()))
                .put("serverKey", text(credential.serverKey()))
                .toString();
    }

    static Credential toCredential(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new Credential(
                new Credential.Key(json.text("user"), Words.parse(Mechanism.class, json.text("mechanism"))),
                json.integer("iterations"),
                bytes(json.text("salt")),
                bytes(json.text("storedKey")),
                bytes(json.text("serverKey")));
    }

    public static String of(Acl acl) {
        return StoredJson.create()
                .put("type", Words.of(acl.resource().type()))
                .put("name", acl.resource().name())
                .put("prefixed", acl.prefixed())
                .put("principal", acl.principal())
                .put("host", acl.host())
                .put("operation", Words.of(acl.operation()))
                .put("deny", acl.deny())
                .toString();
    }

    static Acl toAcl(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new Acl(
                new Resource(Words.parse(Resource.Type.class, json.text("type")), json.text("name")),
                json.flag("prefixed"),
                json.text("principal"),
                json.text("host"),
                Words.parse(Operation.class, json.text("operation")),
                json.flag("deny"));
    }

    private static String text(ByteString bytes) {
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    private static ByteString bytes(String text) {
        return ByteString.copyFrom(Base64.getDecoder().decode(text));
    }
}
