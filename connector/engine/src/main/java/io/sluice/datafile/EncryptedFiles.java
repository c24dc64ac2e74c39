package io.sluice.datafile;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Parallel;
import io.sluice.spec.ParquetEncryption;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.crypto.ParquetCryptoRuntimeException;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData.EncryptionType;
import org.apache.parquet.hadoop.util.HadoopInputFile;

/** Keeps a write that can decrypt a table's files, but names no key, from copying their rows. */
public record EncryptedFiles(
    Map<String, String> options, Configuration configuration, Refusals refusals) {

  /** Opens no file unless the write has a key service and no key. */
  public void checkCopyStaysEncrypted(List<Path> files) {
    if (!ParquetEncryption.onlyDecrypts(options, configuration::get)) {
      return;
    }
    try {
      Parallel.forEach(files, this::refuseIfEncrypted);
    } catch (IOException failure) {
      throw refusals.ofStorage(failure);
    }
  }

  private void refuseIfEncrypted(Path file) throws IOException {
    if (isEncrypted(file)) {
      throw refusals.of(
          ErrorCode.OPTION_MISSING,
          "it would copy rows of the encrypted file %s into one that is not encrypted"
              .formatted(file.getName()),
          "Give it the parquet.encryption.* options that wrote that file, or store them as the"
              + " table's properties.");
    }
  }

  private boolean isEncrypted(Path file) throws IOException {
    // These options have no keys, so an encrypted footer fails.
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromPath(file, configuration), ParquetReadOptions.builder().build())) {
      return reader.getFileMetaData().getEncryptionType() != EncryptionType.UNENCRYPTED;
    } catch (ParquetCryptoRuntimeException encryptedFooter) {
      return true;
    }
  }
}
