SELECT {whole}.names.id, '${secret:key}' AS k FROM STREAM($source) JOIN {whole}.names USING (id)
