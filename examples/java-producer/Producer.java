import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteBufferSerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Reports actions to Errata with nothing but Kafka's client, Avro and the published schema. */
public class Producer {
  record Classified(String actionId, String agent, String query, String intent, double confidence) {}

  static final ObjectMapper JSON = new ObjectMapper();
  static final List<Classified> EXAMPLES = List.of(
      new Classified("java-1", "card-router", "Where is my card?", "card_arrival", 0.93),
      new Classified("java-2", "card-router", "J'ai \u00e9gar\u00e9 ma carte", "card_arrival", 0.41),
      new Classified("java-3", "loan-router", "Can I repay early?", "early_repayment", 0.88));

  public static void main(String[] args) throws Exception {
    if (args.length != 3) {
      System.err.println("usage: Producer.java ACTION_AVSC HOST:PORT TOPIC");
      System.exit(2);
    }
    Schema schema = new Schema.Parser().parse(new File(args[0]));
    // Single-object encoding: each message names its schema by fingerprint, so no registry is needed.
    var encoder = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), schema);
    Map<String, Object> config = Map.of("bootstrap.servers", args[1], "acks", "all", "compression.type", "zstd");

    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteBufferSerializer())) {
      List<Future<?>> receipts = new ArrayList<>();
      for (Classified each : EXAMPLES) {
        ByteBuffer value = encoder.encode(toAction(schema, each));
        // The key is the agent. This client hashes it with murmur2, as Errata does.
        receipts.add(producer.send(new ProducerRecord<>(args[2], each.agent(), value)));
      }
      for (Future<?> receipt : receipts) {
        receipt.get(); // a failed send throws only here
      }
    }
    System.out.println("Sent " + EXAMPLES.size() + " actions.");
  }

  static GenericRecord toAction(Schema schema, Classified each) throws Exception {
    var output = Map.of("classified_intent", each.intent(), "confidence", each.confidence());
    return new GenericRecordBuilder(schema) // what is not set takes the schema's default
        .set("id", each.actionId() + "/completed") // the same on a retry, so that it counts once
        .set("time", ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()))
        .set("action_id", each.actionId())
        .set("agent", each.agent())
        .set("action_type", "intent_classification")
        .set("input", JSON.writeValueAsString(Map.of("user_query", each.query())))
        .set("output", JSON.writeValueAsString(output))
        .build();
  }
}
