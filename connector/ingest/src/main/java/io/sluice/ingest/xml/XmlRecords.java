package io.sluice.ingest.xml;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.sluice.error.Limit;
import io.sluice.ingest.json.ObjectRecords;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.spec.FileOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.MissingResourceException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import javax.xml.stream.XMLStreamWriter;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.Validator;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.SequenceReader;
import org.apache.spark.sql.catalyst.xml.ValidatorUtil;
import org.jspecify.annotations.Nullable;
import org.xml.sax.SAXException;

/**
 * The rows of an XML file. Spark's own reader ignores the option {@code encoding}, and drops the
 * attributes of an element that is plain text in another row.
 */
public final class XmlRecords implements ObjectRecords {
  private static final JsonFactory JSON = new JsonFactory();
  private static final String PROPERTY = "http://www.oracle.com/xml/jaxp/properties/";
  private static final Pattern DECLARATION = Pattern.compile("\\s*<\\?xml\\s[^>]*>");

  private static final Pattern DOCTYPE =
      Pattern.compile("(?s)(?:\\s++|<\\?.*?\\?>|<!--.*?-->)*+<!DOCTYPE");

  /** Otherwise an attribute silently loses an entity that an outside DTD might declare. */
  private static final String STANDALONE = "<?xml version='1.0' standalone='yes'?>";

  private final SavedText text;
  private final FileOptions options;
  private final String rowTag;
  private final XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
  private final Optional<Validator> validator;
  private final BufferedReader source;
  private final boolean isWrapped;
  private @Nullable XMLStreamReader reader;
  private @Nullable String line;
  private int documents;
  private int depth;
  private int lineOfLastRow = 1;
  private boolean hasRows;
  private @Nullable String similarTag;

  public XmlRecords(SavedText text, FilePiece piece, FileOptions options, Set<String> notes)
      throws IOException {
    this.text = text;
    this.options = options;
    rowTag = options.get("rowtag").orElseThrow();
    factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    // No entity can be declared, but these limits also count each &amp; of a large file.
    for (String limit : List.of("totalEntitySizeLimit", "maxGeneralEntitySizeLimit")) {
      factory.setProperty(PROPERTY + limit, "0");
    }
    // One more for the root of our own.
    factory.setProperty(PROPERTY + "maxElementDepth", String.valueOf(Limit.NESTING.most() + 1));
    validator =
        options
            .get("rowvalidationxsdpath")
            .map(path -> ValidatorUtil.getSchema(path).newValidator());
    source = new BufferedReader(piece.start() == 0 ? text.reader() : Reader.nullReader());
    String head = text.head();
    if (!Pattern.compile("[<:]%s[\\s/>]".formatted(Pattern.quote(rowTag))).matcher(head).find()) {
      notes.add("no element named '%s', the rowTag, near its start".formatted(rowTag));
    }
    Matcher declaration = DECLARATION.matcher(head);
    if (declaration.lookingAt()) {
      IOUtils.skip(source, declaration.end());
    }
    documents = piece.start() == 0 ? 0 : 1;
    // A root of our own lets rows follow one another without one, but must not precede a DOCTYPE.
    isWrapped = !DOCTYPE.matcher(head).lookingAt();
  }

  @Override
  public boolean next(Visitor visitor) throws IOException {
    try {
      for (XMLStreamReader open = current(); open != null; open = current()) {
        if (findsRow(open)) {
          TextLines.Line place = placeOf(open.getLocation().getLineNumber());
          XmlElement row = XmlElement.read(open);
          lineOfLastRow = open.getLocation().getLineNumber();
          hasRows = true;
          visit(row, place, visitor);
          return true;
        }
        reader = null;
      }
    } catch (XMLStreamException broken) {
      if (broken.getNestedException() instanceof IOException unreadable) {
        throw unreadable;
      }
      reader = null;
      TextLines.Line place =
          placeOf(
              broken.getLocation() == null ? lineOfLastRow : broken.getLocation().getLineNumber());
      String message = String.valueOf(broken.getMessage()).replaceFirst("(?s).*?Message: ", "");
      String reason = "is not valid XML (%s)".formatted(RescuedData.shortened(message));
      visitor.malformed(line == null ? rest(place, reason) : line, reason, place);
      return true;
    }
    if (!hasRows && similarTag != null) {
      throw text.unreadable(
          "its rows are named '%s', but rowTag is '%s'".formatted(similarTag, rowTag),
          "Correct rowTag, or leave the file out with pathGlobFilter.");
    }
    return false;
  }

  /** The whole file, or without multiLine its next line. Null after the last. */
  private @Nullable XMLStreamReader current() throws IOException, XMLStreamException {
    if (reader == null) {
      line = options.isOff("multiline") ? source.readLine() : null;
      if (line == null && (documents > 0 || options.isOff("multiline"))) {
        return null;
      }
      documents++;
      Reader content = line == null ? source : new StringReader(line);

      depth = isWrapped ? -1 : 0;
      reader =
          factory.createXMLStreamReader(
              isWrapped
                  ? new SequenceReader(new StringReader("<_>"), content, new StringReader("</_>"))
                  : new SequenceReader(new StringReader(STANDALONE), content));
    }
    return reader;
  }

  private boolean findsRow(XMLStreamReader open) throws XMLStreamException {
    while (nextEvent(open) != XMLStreamConstants.END_DOCUMENT) {
      if (open.isStartElement()) {
        String name = open.getLocalName();
        if (depth >= 0 && (name.equals(rowTag) || XmlElement.shown(name, options).equals(rowTag))) {
          return true;
        }
        if (XmlElement.withoutPrefix(name).equalsIgnoreCase(XmlElement.withoutPrefix(rowTag))) {
          similarTag = name;
        }
        depth++;
      } else if (open.isEndElement()) {
        depth--;
      } else if (depth == 0 && open.isCharacters() && !open.isWhiteSpace()) {
        throw new XMLStreamException("There is text outside of any element", open.getLocation());
      }
    }
    return false;
  }

  private static int nextEvent(XMLStreamReader open) throws XMLStreamException {
    try {
      return open.next();
    } catch (MissingResourceException unworded) {
      // The JDK lacks the text of some errors in a DOCTYPE.
      throw new XMLStreamException(unworded.getKey(), open.getLocation(), unworded);
    }
  }

  private void visit(XmlElement row, TextLines.Line place, Visitor visitor)
      throws IOException, XMLStreamException {
    if (validator.isPresent()) {
      StringWriter xml = new StringWriter();
      XMLStreamWriter writer = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(xml);
      row.write(writer);
      writer.flush();
      try {
        validator.get().validate(new StreamSource(new StringReader(xml.toString())));
      } catch (SAXException invalid) {
        String reason = RescuedData.shortened(String.valueOf(invalid.getMessage()));
        visitor.malformed(xml.toString(), "does not match the XSD (%s)".formatted(reason), place);
        return;
      }
    }
    try (JsonParser parser = JSON.createParser(row.toObject(options).toString())) {
      parser.nextToken();
      visitor.object(parser, place);
    }
  }

  private TextLines.Line placeOf(int lineInDocument) {
    return new TextLines.Line("", "", 0, 0, line == null ? lineInDocument : documents);
  }

  /** A document cannot be resumed, so all from the line of its last whole row is one record. */
  private String rest(TextLines.Line place, String reason) throws IOException {
    try (BufferedReader whole = new BufferedReader(text.reader())) {
      int number = 1;
      while (number < lineOfLastRow && whole.readLine() != null) {
        number++;
      }
      return ObjectRecords.rest(text, whole, 0, place.place() + " " + reason);
    }
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
