package io.tideline.coordinator.cluster.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.model.TopicId;
import io.tideline.security.ScramCredential;
import java.util.List;

/** The paths of the znodes, below the store's root. */
public final class ZnodePaths {
    public static final String CLUSTER = "/cluster";
    public static final String CONTROLLER = "/controller";
    public static final String BROKER_EPOCH = "/broker-epoch";

    /** This znode exists from feature level 2 on. */
    public static final String REVISION = "/revision";
    /** The parent of the live settings, which is created with the first of them. */
    public static final String SETTINGS = "/settings";

    /** The parent of the mirrors, which is created with the first of them and deleted with the last. */
    public static final String MIRRORS = "/mirrors";

    /** The first broker that waits for a recovery creates this znode, since it may be all that the tree holds. */
    public static final String RECOVERY = "/recovery";

    static final String REGISTRATIONS = "/registrations";
    static final String MEMBERS = "/members";
    static final String WITHDRAWALS = "/withdrawals";
    static final String TOPICS = "/topics";
    static final String PARTITIONS = "/partitions";
    static final String TOMBSTONES = "/tombstones";
    static final String CREDENTIALS = "/credentials";
    static final String ACLS = "/acls";

    /** The parent znodes. They are persistent, so that ZooKeeper never reaps one that is empty for a while. */
    public static final List<String> FOLDERS =
            List.of(REGISTRATIONS, MEMBERS, WITHDRAWALS, TOPICS, PARTITIONS, TOMBSTONES, CREDENTIALS, ACLS);

    private ZnodePaths() {}

    public static String registration(int broker) {
        return REGISTRATIONS + "/" + broker;
    }

    public static String waiting(int broker) {
        return RECOVERY + "/" + broker;
    }

    public static String member(int broker) {
        return MEMBERS + "/" + broker;
    }

    public static String decommission(int broker) {
        return WITHDRAWALS + "/" + broker;
    }

    public static String topic(String name) {
        return TOPICS + "/" + name;
    }

    public static String mirror(String name) {
        return MIRRORS + "/" + name;
    }

    public static String partitionsOf(TopicId topic) {
        return PARTITIONS + "/" + topic;
    }

    public static String partition(TopicId topic, int partition) {
        return partitionsOf(topic) + "/" + partition;
    }

    public static String deletionMarkerPath(TopicDeletionMarker deletionMarker) {
        return TOMBSTONES + "/" + deletionMarker.topic() + "." + deletionMarker.broker();
    }

    /** The user's name is hashed, because it may have characters that a znode's name cannot. */
    public static String credential(ScramCredential.Key key) {
        return CREDENTIALS + "/" + Hashing.sha256().hashString(key.user(), UTF_8) + "." + EnumNames.of(key.mechanism());
    }

    public static String acl(Acl acl) {
        return ACLS + "/" + acl.id();
    }

    /** The owner's name is hashed, as a user's is. */
    public static String settingsOf(SettingsOwner owner) {
        return SETTINGS + "/" + Hashing.sha256().hashString(owner.name(), UTF_8) + "." + EnumNames.of(owner.type());
    }

    static TopicDeletionMarker deletionMarkerNamed(String name) {
        int dot = name.indexOf('.');
        return new TopicDeletionMarker(
                TopicId.parse(name.substring(0, dot)), Integer.parseInt(name.substring(dot + 1)));
    }
}
