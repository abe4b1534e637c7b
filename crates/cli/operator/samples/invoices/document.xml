<?xml version="1.0" encoding="UTF-8"?>
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:body>
<w:p><w:r><w:t>Lea Sommer Photography: invoice S-17</w:t></w:r></w:p>
<w:p><w:r><w:t>Half a day at the bakery: 380.00 euros</w:t></w:r></w:p>
<w:p><w:r><w:t>Retouching: 70.00 euros</w:t></w:r></w:p>
<w:p><w:r><w:t>Total: 450.00 euros</w:t></w:r></w:p>
</w:body>
</w:document>
