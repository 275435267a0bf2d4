package io.tideline.replication.state;

import io.tideline.model.TopicId;

/**
 * The link from a topic to the mirror that created it. The topic keeps it for life, even if the mirror is deleted.
 *
 * @param name the mirror's
 * @param sourceTopicId tells the source's topic from a later namesake
 * @param promoted whether the operator has ended the copying. Nothing sets it back.
 */
public record TopicMirror(String name, TopicId sourceTopicId, boolean promoted) {
    public TopicMirror asPromoted() {
        return new TopicMirror(name, sourceTopicId, true);
    }
}
