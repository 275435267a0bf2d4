package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.Acl;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;

/** Handles CreateAcls, whose valid ACLs go to the controller as one change. */
public record CreateAclsHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        var response = new CreateAclsResponseData();
        var pending = new PendingChange();
        List<Acl> acls = new ArrayList<>();
        for (AclCreation asked : call.read(CreateAclsRequestData::new).creations()) {
            var result = new AclCreationResult().setErrorMessage(null);
            response.results().add(result);
            pending.add(
                    () -> {
                        AclFields.requireEnforced(client);
                        acls.add(new AclFields(
                                        asked.resourceType(),
                                        asked.resourceName(),
                                        asked.resourcePatternType(),
                                        asked.principal(),
                                        asked.host(),
                                        asked.operation(),
                                        asked.permissionType())
                                .toAcl());
                    },
                    refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        }
        pending.submit(AccessChange.ofAcls(acls, List.of()), client, call, response);
    }
}
