package io.tideline.server.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** A good request of each API for logins, ACLs and credentials. */
final class SecuritySamples {
    private static final byte ANY = 1;
    private static final byte TOPIC = 2;
    private static final byte LITERAL = 3;
    private static final byte READ = 3;
    private static final byte ALLOW = 3;

    private SecuritySamples() {}

    static ApiMessage of(ApiKeys api, String topic) {
        return switch (api) {
            case SASL_HANDSHAKE -> new SaslHandshakeRequestData().setMechanism("PLAIN");
            case SASL_AUTHENTICATE -> new SaslAuthenticateRequestData().setAuthBytes("\0app\0password".getBytes(UTF_8));
            case DESCRIBE_ACLS ->
                new DescribeAclsRequestData()
                        .setResourceTypeFilter(TOPIC)
                        .setOperation(ANY)
                        .setPermissionType(ANY);
            case CREATE_ACLS ->
                new CreateAclsRequestData()
                        .setCreations(List.of(new AclCreation()
                                .setResourceType(TOPIC)
                                .setResourceName(topic)
                                .setResourcePatternType(LITERAL)
                                .setPrincipal("User:app")
                                .setHost("*")
                                .setOperation(READ)
                                .setPermissionType(ALLOW)));
            case DELETE_ACLS ->
                new DeleteAclsRequestData()
                        .setFilters(List.of(new DeleteAclsFilter()
                                .setResourceTypeFilter(TOPIC)
                                .setOperation(ANY)
                                .setPermissionType(ANY)));
            case DESCRIBE_USER_SCRAM_CREDENTIALS ->
                new DescribeUserScramCredentialsRequestData().setUsers(List.of(new UserName().setName("app")));
            case ALTER_USER_SCRAM_CREDENTIALS ->
                new AlterUserScramCredentialsRequestData()
                        .setUpsertions(List.of(new ScramCredentialUpsertion()
                                .setName("app")
                                .setMechanism((byte) 1)
                                .setIterations(4096)
                                .setSalt(new byte[16])
                                .setSaltedPassword(new byte[32])));
            default -> throw new IllegalArgumentException(api + " has no sample");
        };
    }
}
