name: base
defaults: {operational_metadata: [_file], write_actions: {streaming_table: {schema_suffix: _x}}}
---
name: more
extends: base
defaults: {load_actions: {cloudfiles: {options: {cloudFiles.maxFilesPerTrigger: 5}}}}
